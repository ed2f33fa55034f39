import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

interface Block {
  type: string;
  text?: { type: string; text: string };
  elements?: { action_id: string; value: string; url?: string }[];
}

export interface SlackPost {
  channel: string;
  ts: string;
  text: string;
  blocks: Block[];
  /** Of a message that only this user sees. */
  user?: string;
}

export interface SignedRequest {
  headers: Record<string, string>;
  body: string;
}

export interface MockSlack {
  /** The body of `PUT slack-channels/{name}`, but for `users`. */
  settings: Record<'api_url' | 'team_id' | 'channel_id' | 'bot_token' | 'signing_secret', string>;
  /** As they stand, oldest first. */
  messages: SlackPost[];
  ephemeral: SlackPost[];
  /** Runs before each request is served. It may wait, and may give an error code to answer with. */
  intercept?: (method: string, body: SlackPost) => string | void | Promise<string | void>;
  /** What Slack would send when the user presses that button of the message. */
  press(message: SlackPost, button: string, user: string, options?: PressOptions): SignedRequest;
  stop: () => Promise<unknown>;
}

interface PressOptions {
  team?: string;
  secret?: string;
  /** Seconds since 1970. */
  timestamp?: number;
}

/** The three methods of Slack's Web API that Toolgate calls, on loopback, with Slack's limits on a section. */
export async function startMockSlack(): Promise<MockSlack> {
  async function answer({ url, headers, socket }: IncomingMessage, body: SlackPost): Promise<object> {
    const method = url?.replace('/api/', '') ?? '';
    if (headers.authorization !== `Bearer ${slack.settings.bot_token}`) return { ok: false, error: 'invalid_auth' };
    const badText = body.blocks.some(({ text }) => text && (text.text === '' || text.text.length > 3000));
    const error = (await slack.intercept?.(method, body)) ?? (badText && 'invalid_blocks');
    // A request that its sender gave up on leaves nothing, so a slow machine makes no second message.
    if (error || socket.destroyed) return { ok: false, error };
    if (method === 'chat.postEphemeral') return { ok: true, message_ts: String(slack.ephemeral.push(body)) };
    if (method === 'chat.postMessage') {
      const ts = `1700000000.00010${slack.messages.length}`;
      slack.messages.push({ ...body, ts });
      return { ok: true, channel: body.channel, ts };
    }
    const message = slack.messages.find(({ channel, ts }) => channel === body.channel && ts === body.ts);
    if (method !== 'chat.update' || !message) return { ok: false, error: 'message_not_found' };
    Object.assign(message, body);
    return { ok: true, channel: body.channel, ts: body.ts };
  }

  const server = createServer((request, response) => {
    json(request)
      .then((body) => answer(request, body as SlackPost))
      .then((body) => response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body)))
      .catch(() => response.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const slack: MockSlack = {
    settings: {
      api_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api`,
      team_id: 'T1',
      channel_id: 'C1',
      bot_token: `bot-${randomBytes(16).toString('hex')}`,
      signing_secret: randomBytes(16).toString('hex'),
    },
    messages: [],
    ephemeral: [],
    press(message, button, user, options = {}) {
      const { team_id, signing_secret } = slack.settings;
      const { team = team_id, secret = signing_secret, timestamp = Math.floor(Date.now() / 1000) } = options;
      const element = message.blocks.flatMap(({ elements = [] }) => elements).find((one) => one.action_id === button);
      if (!element) throw new Error(`The message has no button '${button}'`);
      const payload = {
        type: 'block_actions',
        team: { id: team_id, domain: 'example' },
        user: { id: user, username: 'someone', team_id: team },
        channel: { id: message.channel, name: 'approvals' },
        container: { type: 'message', message_ts: message.ts, channel_id: message.channel },
        message: { type: 'message', ...message },
        actions: [{ ...element, block_id: 'b1', action_ts: `${timestamp}.000001` }],
      };
      const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
      const headers = {
        'content-type': 'application/x-www-form-urlencoded',
        'x-slack-request-timestamp': String(timestamp),
        'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
      };
      return { headers, body };
    },
    stop: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
  return slack;
}
