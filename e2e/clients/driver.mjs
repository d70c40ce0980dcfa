// Runs one TypeScript client for the Go tests, which hold every assertion.
//
// The argument is a JSON object of options. Each line in is a command, or the
// answer to a question; each line out is a result, an error, or a question.
import { createInterface } from "node:readline";

const { library, modern, command, url, token, capabilities, sample, roots } = JSON.parse(process.argv[2]);
const send = (message) => process.stdout.write(JSON.stringify(message) + "\n");

async function load() {
  if (library === "client") {
    const [main, stdio] = await Promise.all([
      import("@modelcontextprotocol/client"),
      import("@modelcontextprotocol/client/stdio"),
    ]);
    return { ...main, ...stdio, elicitation: "elicitation/create", sampling: "sampling/createMessage", roots: "roots/list" };
  }
  const paths = ["client/index.js", "client/stdio.js", "client/streamableHttp.js", "types.js"];
  const sdk = Object.assign({}, ...(await Promise.all(paths.map((p) => import(`@modelcontextprotocol/sdk/${p}`)))));
  return { ...sdk, elicitation: sdk.ElicitRequestSchema, sampling: sdk.CreateMessageRequestSchema, roots: sdk.ListRootsRequestSchema };
}

const sdk = await load();
const client = new sdk.Client(
  { name: library, version: "1" },
  { capabilities, ...(modern && { versionNegotiation: { mode: "auto" } }) },
);

const waiting = []; // One resolver for each question, by number.
if (capabilities.elicitation) {
  client.setRequestHandler(sdk.elicitation, ({ params }) => {
    return new Promise((resolve) => send({ question: params, number: waiting.push(resolve) - 1 }));
  });
}

if (capabilities.sampling) client.setRequestHandler(sdk.sampling, () => sample);
if (capabilities.roots) client.setRequestHandler(sdk.roots, () => ({ roots }));

const transport = url
  ? new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
  : new sdk.StdioClientTransport({ command: command[0], args: command.slice(1) });

// Version 1 tells the negotiated version only to the transport.
let negotiated;
if (library === "sdk") {
  const tell = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (version) => {
    negotiated = version;
    tell?.(version);
  };
}

const commands = {
  async connect() {
    await client.connect(transport);
    return negotiated ?? client.getNegotiatedProtocolVersion();
  },
  list: () => client.listTools(),
  call: (params) => client.callTool(params),
  read: (params) => client.readResource(params),
  "resources/list": () => client.listResources(),
  "resources/templates/list": () => client.listResourceTemplates(),
  "prompts/list": () => client.listPrompts(),
  "prompts/get": (params) => client.getPrompt(params),
  "completion/complete": (params) => client.complete(params),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { command, params, answer, number } = JSON.parse(line);
  if (answer) {
    waiting[number](answer);
  } else {
    commands[command](params).then(
      (result) => send({ result }),
      (error) => send({ error: String(error) }),
    );
  }
}
await client.close();
