// An agent on Vercel's AI SDK, which knows nothing of Augur: `node ai_sdk.cjs SCREENS_FOLDER`.

const { readFileSync } = require("node:fs");
const { openai } = require("@ai-sdk/openai");
const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-http");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");
const { generateText, stepCountIs, tool } = require("ai");
const { z } = require("zod");

const spanProcessors = [new BatchSpanProcessor(new OTLPTraceExporter())];
const provider = new NodeTracerProvider({ spanProcessors });
provider.register();

let shown = 0;
const screen = () => readFileSync(`${process.argv[2]}/${shown++}.png`, "base64");
const act = tool({
  inputSchema: z.looseObject({}),
  execute: async () => ({ type: "image", data: screen() }),
  toModelOutput: ({ data }) => ({
    type: "content",
    value: [{ type: "media", mediaType: "image/png", data }],
  }),
});

const content = [
  { type: "text", text: "Buy tea" },
  { type: "image", image: screen() },
];
generateText({
  model: openai.chat("gpt-4o"),
  messages: [{ role: "user", content }],
  tools: { click: act, type: act },
  stopWhen: stepCountIs(5),
  experimental_telemetry: { isEnabled: true, metadata: { userId: "customer-3" } },
}).then(() => provider.shutdown());
