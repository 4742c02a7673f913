// Khronos's validator on each file given: one line of JSON for each, with its errors and warnings.
// It needs `npm install gltf-validator` in the repository's root, or NODE_PATH.
const fs = require("node:fs");
const validator = require("gltf-validator");

(async () => {
  for (const path of process.argv.slice(2)) {
    const bytes = new Uint8Array(fs.readFileSync(path));
    const { issues } = await validator.validateBytes(bytes, { maxIssues: 0 });
    const of = (severity) =>
      issues.messages.filter((m) => m.severity === severity).map((m) => `${m.code} ${m.pointer}`);
    console.log(JSON.stringify({ errors: of(0), warnings: of(1) }));
  }
})();
