// The build writes report-parts.js from the files of lua/dovetail/report, which both packages share.

/** Has a %s for the style, the job's data and the script, in that order. */
export const page: string;
export const style: string;
export const script: string;
