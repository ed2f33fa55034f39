// Holds chats for the suite in apps/e2e/src/clients. Node loads the frameworks here several times faster than Jest can.
//
// Each framework's module exports `openChat(setup)`, which is an app as that framework's users write it. A chat keeps its
// own history, and leaves it as it was when a turn throws.
const chats = new Map();

async function perform({ chat, method, args }) {
  if (method !== 'open') return chats.get(chat)[method]?.(...args);
  const [setup] = args;
  const { openChat } = await import(`./${setup.framework}.js`);
  chats.set(chat, await openChat(setup));
}

process.on('message', (request) =>
  perform(request).then(
    (value) => process.send({ id: request.id, value }),
    (error) => {
      const { message, stack, finishReason } = error;
      const thrown = { name: error.constructor.name, message, stack, finishReason };
      process.send({ id: request.id, thrown });
    },
  ),
);
process.on('disconnect', () => process.exit());
