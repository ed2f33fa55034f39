import { KnownNames } from '.';

const known = new KnownNames(['refund', 'refunds', 'issue_refund', 'get', 'crm', 'id', 'desk1', 'files/read']);

test.each([
  ['refnud', 'refund'],
  ['refud', 'refund'],
  ['reefund', 'refund'],
  ['rafund', 'refund'],
  ['REFUNDS', 'refunds'],
  [' refund', 'refund'],
  ['issueRefund', 'issue_refund'],
  ['isue_refnud', 'issue_refund'],
  ['cmr', 'crm'],
  ['ID', 'id'],
])('%s is a misspelling of %s', (written, meant) => {
  expect(known.nearest(written)).toBe(meant);
});

test.each(['refund', 'refunds', 'rfnud', 'undo_refund', 'set', 'ip', 'desk2', 'desk', '', 'x'.repeat(100_000)])(
  'name %# is no misspelling',
  (written) => {
    expect(known.nearest(written)).toBeNull();
  },
);

test.each([
  ['desk/refund', 'refund'],
  ['desk__refund', 'refund'],
  ['desk/refnud', 'refund'],
  ['files/raed', 'files/read'],
  ['desk/files/read', 'files/read'],
  ['files/read', null],
  ['desk/purge', null],
])('the tool %s stands for %s', (written, meant) => {
  expect(known.nearestTool(written, ['desk'])).toBe(meant);
});
