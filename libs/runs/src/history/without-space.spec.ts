import fc from 'fast-check';
import { bytesWithoutSpace, withoutSpace } from './without-space';

describe('bytesWithoutSpace', () => {
  it('drops exactly the characters that withoutSpace drops', () => {
    const differing = [];
    for (let code = 0; code < 0x10000; code++) {
      const text = `a${String.fromCharCode(code)} b`;
      if (!bytesWithoutSpace(text).equals(Buffer.from(withoutSpace(text)))) differing.push(code);
    }
    expect(differing).toEqual([]);
  });

  it('gives the bytes of withoutSpace for any mix of spaces, wide characters and their halves', () => {
    const unit = fc.constantFrom(...' \n\t\u00a0\u2003\ufeffaà…—😀', '\ud83d', '\ude00');
    fc.assert(
      fc.property(fc.string({ unit }), (text) => bytesWithoutSpace(text).equals(Buffer.from(withoutSpace(text)))),
      { seed: 1, numRuns: 2000 },
    );
  });
});
