import { dirname, relative, resolve, sep } from 'node:path';

const ROOT = resolve(import.meta.dirname, '..');

/**
 * An ESLint rule: within `tree`, a folder imports only the folders before it in `order`. The folders in `apart` come
 * after all of those, and never import each other.
 */
export const folderOrder = {
  meta: {
    type: 'problem',
    schema: [{ type: 'object', required: ['tree', 'order'] }],
  },
  create(context) {
    return Object.fromEntries(
      ['Program', 'ImportDeclaration', 'ImportExpression', 'ExportAllDeclaration', 'ExportNamedDeclaration'].map(
        (type) => [type, (node) => check(context, node)],
      ),
    );
  },
};

function check(context, node) {
  const [{ tree, order, apart = [] }] = context.options;
  const folderOf = (path) => relative(resolve(ROOT, tree), path).split(sep)[0];
  const rankOf = (folder) => (apart.includes(folder) ? order.length : order.indexOf(folder));
  const own = folderOf(context.filename);
  if (own === 'index.ts') return;
  if (node.type === 'Program' && rankOf(own) < 0) {
    context.report({ node, message: `Files of ${tree} belong in one of: ${[...order, ...apart].join(', ')}.` });
  }
  const specifier = node.source?.value;
  if (typeof specifier !== 'string' || !specifier.startsWith('.')) return;
  const target = folderOf(resolve(dirname(context.filename), specifier));
  if (target === own || target === '..' || (rankOf(target) >= 0 && rankOf(target) < rankOf(own))) return;
  context.report({ node: node.source, message: `${own}/ may import only the folders before it, and not ${target}.` });
}
