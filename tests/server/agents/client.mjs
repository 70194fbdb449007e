// Takes AG-UI's official client through a thread, and prints what it then holds.
import { HttpAgent } from "@ag-ui/client";

const connect = () =>
  new HttpAgent({
    url: `${process.env.URL}/v1/ag-ui`,
    headers: { Authorization: `Bearer ${process.env.TOKEN}` },
    threadId: "thread",
  });
const agent = connect();
const say = (to, content) => to.addMessage({ id: crypto.randomUUID(), role: "user", content });
const ids = (of) => of.pendingInterrupts.map((each) => each.id);
const answer = (interruptId, payload) => ({ interruptId, status: "resolved", payload });

say(agent, "move both");
await agent.runAgent();
const [one, two] = ids(agent);

const reloaded = connect();
let refusal;
say(reloaded, "hello?");
await reloaded.runAgent({}, { onRunErrorEvent: ({ event }) => void (refusal = event.code) });
reloaded.setMessages([]);
await reloaded.runAgent();

const editedArgs = { delivery: "D1", day: "2031-03-07" };
await agent.runAgent({
  resume: [answer(one, { approved: true, editedArgs }), answer(two, { approved: false })],
});
say(agent, "leave it");
await agent.runAgent({ resume: [{ interruptId: ids(agent)[0], status: "cancelled" }] });

const { messages } = agent;
console.log(JSON.stringify({ first: [one, two], found: ids(reloaded), refusal, messages, open: ids(agent) }));
