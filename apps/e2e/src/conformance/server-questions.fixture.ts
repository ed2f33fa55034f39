import type { McpScript } from '@toolgate/testing';
import { askingServer, form, type AskingTool, type Era } from '../harness/asking-server';

const text = { type: 'string' };
const NAME = form('What is your name?', { name: text });
const CONFIRM = form('Please confirm', { ok: { type: 'boolean' } });
const OPTIONS = ['option1', 'option2', 'option3'];
const TITLED = ['value1', 'value2'].map((value) => ({ const: value, title: `The ${value}` }));

const DEFAULTS = {
  name: { type: 'string', default: 'John Doe' },
  age: { type: 'integer', default: 30 },
  score: { type: 'number', default: 95.5 },
  status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
  verified: { type: 'boolean', default: true },
};
const ENUMS = {
  untitledSingle: { type: 'string', enum: OPTIONS },
  titledSingle: { type: 'string', oneOf: TITLED },
  legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['Option One', 'Option Two'] },
  untitledMulti: { type: 'array', items: { type: 'string', enum: OPTIONS } },
  titledMulti: { type: 'array', items: { anyOf: TITLED } },
};

/** A tool that asks these rounds of questions, and returns the answers. */
const asks =
  (...rounds: Record<string, object>[]): AskingTool =>
  async (ask) => {
    const answers = [];
    for (const questions of rounds) answers.push(await ask(questions));
    return `Elicitation completed: ${JSON.stringify(answers)}`;
  };

const TOOLS: Record<string, AskingTool> = {
  test_elicitation: (ask, args, call) =>
    asks({ user: form(args.message, { username: text, email: text }) })(ask, args, call),
  test_elicitation_sep1034_defaults: asks({ profile: form('Check these', DEFAULTS, []) }),
  test_elicitation_sep1330_enums: asks({ choices: form('Choose', ENUMS, []) }),
  test_streaming_elicitation: asks({ user_name: NAME }),
  test_input_required_result_elicitation: asks({ user_name: NAME }),
  test_input_required_result_request_state: asks({ confirm: CONFIRM }),
  test_input_required_result_tampered_state: asks({ confirm: CONFIRM }),
  test_input_required_result_multi_round: asks({ step1: NAME }, { step2: form('Which colour?', { color: text }) }),
};

export const ASKING_PROMPT = {
  name: 'test_input_required_result_prompt',
  description: 'Asks for its context.',
  get(_args: unknown, { inputResponses }: any) {
    const context = inputResponses?.user_context.content.context;
    if (context) return { messages: [{ role: 'user', content: { type: 'text', text: context } }] };
    const user_context = { method: 'elicitation/create', params: form('Which context?', { context: text }) };
    return { resultType: 'input_required', inputRequests: { user_context } };
  },
};

/** A source of the suite's own revision, with the tools by which the suite has its client asked. */
export function suiteQuestions(era: Era): ReturnType<typeof askingServer> {
  const server = askingServer(era, TOOLS);
  const needsSampling: McpScript['intercept'] = ({ params, message: { id } }, response) => {
    if (params.name !== 'test_missing_capability') return false;
    const error = { code: -32021, message: 'It needs sampling.', data: { requiredCapabilities: { sampling: {} } } };
    return response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ id, error }));
  };
  const tools = [...server.tools, { name: 'test_missing_capability', description: 'Needs sampling.' }];
  return { intercept: needsSampling, ...server, tools };
}
