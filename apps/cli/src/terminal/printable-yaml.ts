import { Document, Scalar, visit } from 'yaml';
import { printable } from './printable';

/** YAML that is safe to print, and reads back as the same value. */
export function printableYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== 'string') return;
      // An escape works only between double quotes, and bare curly quotes would be taken for a typing error.
      if (printable(node.value) !== node.value || /^[“„‘]/.test(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }).split('\n').map(printable).join('\n');
}
