// The build writes report-parts.js from the files of report/, which every package carries.

/** Has a %s for the style, the job's data and the script, in that order. */
export const page: string;
export const style: string;
export const script: string;
