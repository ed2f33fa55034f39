import { SimpleGrid, Stack, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { useField } from '../form/draft';
import {
  ChoiceField,
  LimitField,
  ListField,
  LongTextField,
  NumberField,
  SecretField,
  SwitchField,
  TextField,
} from '../form/fields';
import { More } from '../form/form';
import { PairsField } from '../form/rows';
import { MaskField } from './mask-field';
import { OAuthFields } from './oauth-fields';
import { AddressFields, McpOnly } from './openapi-fields';

const command = (
  <TextField
    name="command"
    label="Command"
    description="In place of a URL: a name in the gateway's TOOLGATE_COMMANDS_FILE."
  />
);
const pin = (
  <SwitchField
    name="pin"
    label="Pin definitions"
    description="A tool that is new or has changed stays hidden until you accept it."
  />
);
const untrusted = (
  <SwitchField
    name="untrusted"
    label="Untrusted results"
    description="They are fenced off as data, and set run.tainted for rules."
  />
);

export function NewSourceFields(): ReactNode {
  return (
    <>
      <AddressFields />
      <TextField
        name="label"
        label="Label"
        description="Apps and rules name the source by it."
        placeholder="desk"
        required
      />
      <CredentialFields />
      {pin}
      {untrusted}
      <McpOnly>
        <More label="Run a local command instead">{command}</More>
      </McpOnly>
    </>
  );
}

export function SourceFields(): ReactNode {
  const aivax = useField<string>('meta_style').value === 'aivax';
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }} spacing="xl">
      <Stack>
        <Title order={2}>Connection</Title>
        <AddressFields />
        <McpOnly>{command}</McpOnly>
        <LongTextField name="description" label="Description" description="Put in front of each tool's description." />
        <CredentialFields />
        <McpOnly>
          <ChoiceField name="transport" label="Transport" data={['auto', 'streamable-http', 'stateless-http', 'sse']} />
          <TextField name="sse_message_path" label="SSE message path" placeholder="The one that the server announces" />
          <ChoiceField
            name="session"
            label="Sessions"
            description="A local command has one process for each named user, unless it is shared."
            data={[
              { value: 'run', label: 'One for each run' },
              { value: 'conversation', label: 'One for each conversation' },
              { value: 'shared', label: 'One for all users' },
            ]}
          />
        </McpOnly>
        <NumberField
          name="discovery_ttl_seconds"
          label="Seconds to cache the tool list"
          placeholder="The server's hint, or 600"
        />
        <NumberField
          name="timeout_seconds"
          label="Seconds that one call may take"
          placeholder="The gateway's limit, 10 minutes by default"
        />
      </Stack>
      <Stack>
        <Title order={2}>Policy</Title>
        <LimitField
          name="allowed_tools"
          all="Allow every tool"
          label="Allowed tools"
          description="Names, with * as wildcard."
        />
        <ListField name="denied_tools" label="Denied tools" description="Hidden even if allowed." />
        <McpOnly>
          <LimitField
            name="allowed_resources"
            of="uris"
            all="Allow every resource, unless tools are restricted or pinned"
            label="Allowed resources"
            description="URIs or templates, with * as wildcard."
          />
          <LimitField
            name="allowed_prompts"
            of="phrases"
            all="Allow every prompt, unless tools are restricted or pinned"
            label="Allowed prompts"
            description="Names, with * as wildcard."
          />
        </McpOnly>
        <ListField
          name="retry_safe_tools"
          label="Tools that are safe to retry"
          description="Any other is sent at most once."
        />
        <ListField name="redact" of="lines" label="Redact from results" description="RE2 patterns." />
        <ListField
          name="redact_arguments.paths"
          of="paths"
          label="Arguments to keep out of the log"
          description="Paths, such as card.number or **.password. Rules, approvers and the server still get the values."
        />
        <ListField
          name="redact_arguments.patterns"
          of="lines"
          label="Text in arguments to keep out of the log"
          description="RE2 patterns. Both lists also apply to webhooks, sinks and Slack."
        />
        <MaskField />
        <SwitchField
          name="defer_loading"
          label="Find tools by search"
          description="A model is offered a search in place of these tools, and then those that it finds."
        />
        {pin}
        {untrusted}
        <ListField
          name="untrusted_tools"
          label="Tools with untrusted results"
          description="If only some are: those that read tickets, mail or web pages. Names, with * as wildcard."
        />
        <McpOnly>
          <SwitchField
            name="sign_context"
            label="Sign the context"
            description="Each call carries a JWT with its user and approver."
          />
          <ChoiceField name="meta_style" label="Style of _meta" data={['toolgate', 'aivax']} />
          {aivax && <SecretField name="hook_key" label="Hook key" />}
        </McpOnly>
      </Stack>
    </SimpleGrid>
  );
}

function CredentialFields(): ReactNode {
  return (
    <>
      <PairsField
        name="headers"
        label="Headers"
        noun="header"
        description="Such as Authorization. Values are stored encrypted, and never shown."
        secret
      />
      <OAuthFields />
    </>
  );
}
