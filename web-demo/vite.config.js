export default {
  base: "./", // So that the site works from any folder of any server.
  worker: { format: "es" },
  build: {
    target: "es2022",
    cssTarget: "chrome123", // The first with light-dark(), which must not be rewritten.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 800,
    modulePreload: { polyfill: false },
  },
};
