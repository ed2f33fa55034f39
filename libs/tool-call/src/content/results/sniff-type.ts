const SIGNATURES: [RegExp, string][] = [
  [/^89504e470d0a1a0a/, 'image/png'],
  [/^ffd8ff/, 'image/jpeg'],
  [/^474946383[79]61/, 'image/gif'],
  [/^52494646.{8}57454250/, 'image/webp'],
  [/^255044462d/, 'application/pdf'],
];

/** The media type that a file's first bytes show, among those that models read. Servers often name another, or none. */
export function sniffType(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 12);
  return SIGNATURES.find(([signature]) => signature.test(head))?.[1];
}
