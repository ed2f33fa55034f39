import { splitEntries, type EntryKind } from './split-entries';

test.each<[EntryKind, string, string[]]>([
  ['words', ' llama3:8b, claude-x;gpt-*\r\nllama3:8b ,', ['llama3:8b', 'claude-x', 'gpt-*']],
  ['words', '["shop/lookup", "shop/my tool"]', ['shop/lookup', 'shop/my tool']],
  ['words', "['a', 'b'] ada's", ['a', 'b', "ada's"]],
  ['words', '[::1]:8080,10.0.0.0/8', ['[::1]:8080', '10.0.0.0/8']],
  ['phrases', 'Finance team, legal, "Sales, EMEA"', ['Finance team', 'legal', 'Sales, EMEA']],
  ['phrases', 'CN=finance, OU=groups,DC=example; legal', ['CN=finance, OU=groups,DC=example', 'legal']],
  ['uris', 'geo://{x,y}, wiki://a,wiki://b file:///c,', ['geo://{x,y}', 'wiki://a', 'wiki://b', 'file:///c']],
  ['paths', 'card["long, number"], **.password', ['card["long, number"]', '**.password']],
  ['lines', '\\d{13,16}\n"a b";', ['\\d{13,16}', '"a b";']],
])('%s: %j', (kind, text, entries) => {
  expect(splitEntries(text, kind)).toEqual(entries);
});
