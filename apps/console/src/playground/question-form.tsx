import { Anchor, Button, Checkbox, Group, Stack, Text } from '@mantine/core';
import type { AnswerInput, QuestionView } from '@toolgate/contracts';
import { useState, type ReactNode } from 'react';
import { useField } from '../form/draft';
import { ChoiceField, NumberField, SwitchField, TextField } from '../form/fields';
import { Fields } from '../form/form';
import { Panel } from '../ui/page';
import { Revealed, ToolName } from '../ui/revealed';

/** A field of a form, as a server wrote it. Nothing in it is sure to be of its proper type. */
type Field = Record<string, unknown>;

interface Choice {
  value: string;
  label: string;
}

const asField = (value: unknown): Field => (typeof value === 'object' && value !== null ? (value as Field) : {});
const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const asText = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

/** A source's question, as an app would show it to its user. */
export function QuestionForm({
  question,
  onAnswer,
}: {
  question: QuestionView;
  onAnswer: (answer: AnswerInput) => void;
}): ReactNode {
  const { properties, required } = question.requested_schema ?? {};
  const fields = Object.entries(asField(properties)).map(([name, field]) => [name, asField(field)] as const);
  // The draft goes by place, since a field's name may hold a dot.
  const [draft, update] = useState<object>({ values: fields.map(([, field]) => initialValue(field)) });
  const { values } = draft as { values: unknown[] };
  const content = Object.fromEntries(fields.map(([name], at) => [name, values[at]]));

  return (
    <Panel title="A source asks" intro={<ToolName of={question} />}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onAnswer({ action: 'accept', content });
        }}
      >
        <Stack>
          <Text className="prose">
            <Revealed text={question.message} />
          </Text>
          {question.url && (
            <Anchor href={question.url} target="_blank" rel="noreferrer">
              <Revealed text={question.url} />
            </Anchor>
          )}
          <Fields draft={{ value: draft, update, error: null }}>
            {fields.map(([name, field], at) => (
              <FormField
                key={name}
                field={field}
                name={`values[${at}]`}
                label={asText(field.title) ?? name}
                required={asList(required).includes(name)}
              />
            ))}
          </Fields>
          <Group justify="flex-end" gap="xs">
            <Button variant="default" onClick={() => onAnswer({ action: 'decline' })}>
              Decline
            </Button>
            <Button type="submit">{question.url ? 'Done' : 'Answer'}</Button>
          </Group>
        </Stack>
      </form>
    </Panel>
  );
}

function FormField({
  field,
  required,
  ...named
}: {
  field: Field;
  name: string;
  label: string;
  required: boolean;
}): ReactNode {
  const props = { ...named, description: asText(field.description) };
  const choices = choicesOf(field);
  if (field.type === 'boolean') return <SwitchField {...props} />;
  if (field.type === 'array') return <ManyChoices {...props} choices={choicesOf(asField(field.items))} />;
  if (choices.length > 0) return <ChoiceField {...props} required={required} data={['', ...choices]} />;
  if (field.type === 'number' || field.type === 'integer') return <NumberField {...props} required={required} />;
  return <TextField {...props} required={required} />;
}

function ManyChoices({ name, choices, ...props }: { name: string; label: string; choices: Choice[] }): ReactNode {
  const { value, set } = useField<string[]>(name);
  return (
    <Checkbox.Group {...props} value={asList(value).map(String)} onChange={set}>
      <Group my={6}>
        {choices.map((choice) => (
          <Checkbox key={choice.value} {...choice} />
        ))}
      </Group>
    </Checkbox.Group>
  );
}

function choicesOf({ enum: values, enumNames, oneOf, anyOf }: Field): Choice[] {
  const titled = asList(oneOf ?? anyOf).map(asField);
  const plain = asList(values).map((value, at): Field => ({ const: value, title: asList(enumNames)[at] }));
  return [...titled, ...plain].map((each) => ({
    value: String(each.const),
    label: asText(each.title) ?? String(each.const),
  }));
}

/** A switch that is left alone says no. */
function initialValue(field: Field): unknown {
  return field.type === 'boolean' ? field.default === true : field.default;
}
