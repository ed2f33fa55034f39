import { Paper, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Disclosure } from '../ui/disclosure';
import { Facts } from '../ui/facts';
import { Mono } from '../ui/revealed';

const EXAMPLES = {
  'An argument': 'args.amount > 1000',
  'One that may be absent': 'has(args.amount) && args.amount > 1000',
  'The user or the key': 'user == null || key.name == "public-bot"',
  'A user who is not verified': '!identity.verified',
  'Outside a group': '!("finance" in identity.groups)',
  "A claim of the user's token": 'identity.claims.department != "support"',
  'Where the request came from': 'call_source == "web-chat" && metadata.plan != "team"',
  'After 18:00 in Paris': 'now.getHours("Europe/Paris") >= 18',
  'After an untrusted result': 'run.tainted',
  'A value that nobody trusted has named': 'run.tainted && !trusted(args.recipient)',
  'Without an earlier call': '!("desk/lookup_customer" in run.called)',
  "The server's own hint": '!has(tool.annotations.readOnlyHint) || !tool.annotations.readOnlyHint',
};

export function ConditionGuide(): ReactNode {
  return (
    <Disclosure label="How to write a condition">
      {() => (
        <Paper p="md">
          <Text mb="sm">
            A condition is written in CEL. A deny with no condition or limit also hides the tool from the model.
          </Text>
          <Facts
            of={Object.fromEntries(Object.entries(EXAMPLES).map(([name, text]) => [name, <Mono text={text} />]))}
          />
        </Paper>
      )}
    </Disclosure>
  );
}
