/** The imports, re-exports and line comments that open a file. */
const HEAD = /^(?:\s*(?:\/\/.*\n|(?:import|export)(?:[\w\s$*{},]+from)? '.+';))*/;
const ANY_IMPORT = /\b(?:import|require)\s*[('"]|\bfrom\s*['"]/;

/** An ESLint processor that drops what follows a file's imports, since parsing is nearly all that ESLint spends. */
export const importsOnly = {
  preprocess(text) {
    const [head] = HEAD.exec(text);
    return [ANY_IMPORT.test(text.slice(head.length)) ? text : head];
  },
  postprocess: ([messages]) => messages,
};
