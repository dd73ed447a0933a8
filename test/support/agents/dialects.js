// The four APIs in which the agents talk to a model. Each reads a request as the names of the tools on offer and the
// results of the calls so far, and writes a streamed answer that is either one call or a last word.

/** Every string in a value, as one text. */
export const textOf = (value) =>
  typeof value === "string"
    ? value
    : Object.values(value ?? {})
        .map(textOf)
        .filter(Boolean)
        .join("\n");

const typed = (events) =>
  events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const untyped = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

const messages = {
  path: /\/messages$/,
  tools: (body) => (body.tools ?? []).map(({ name }) => name),
  results: (body) =>
    body.messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === "tool_result")
      .map(({ content }) => textOf(content)),
  answer(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: "tool_use", id, name: call.tool, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "Done." },
        ];
    return typed([
      {
        type: "message_start",
        message: { id, type: "message", role: "assistant", model: "scripted", content: [], usage },
      },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },
};

// This API groups a server's tools in a namespace. A tool in one is written here as `<namespace>.<tool>`.
const responses = {
  path: /\/responses$/,
  tools: (body) =>
    (body.tools ?? []).flatMap(
      ({ name, type, tools }) => tools?.map((tool) => `${name}.${tool.name}`) ?? name ?? type,
    ),
  results: (body) =>
    body.input.filter(({ type }) => type === "function_call_output").map(({ output }) => textOf(output)),
  answer(call, id) {
    const [name, namespace] = call?.tool.split(".").toReversed() ?? [];
    const item = call
      ? { type: "function_call", call_id: id, namespace, name, arguments: JSON.stringify(call.input) }
      : { type: "message", id, role: "assistant", content: [{ type: "output_text", text: "Done." }] };
    return typed([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id } },
    ]);
  },
};

const chat = {
  path: /\/chat\/completions$/,
  tools: (body) => (body.tools ?? []).map((tool) => tool.function.name),
  results: (body) =>
    body.messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content)),
  answer(call, id) {
    const asked = call && { name: call.tool, arguments: JSON.stringify(call.input) };
    const delta = call
      ? { tool_calls: [{ index: 0, id, type: "function", function: asked }] }
      : { content: "Done." };
    const choices = [
      { index: 0, delta: { role: "assistant", ...delta } },
      { index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" },
    ];
    return `${untyped(choices.map((choice) => ({ id, object: "chat.completion.chunk", choices: [choice] })))}data: [DONE]\n\n`;
  },
};

const generateContent = {
  path: /:streamGenerateContent$/,
  tools: (body) =>
    (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
  results: (body) =>
    body.contents
      .flatMap(({ parts }) => parts)
      .filter((part) => part.functionResponse)
      .map((part) => textOf(part.functionResponse.response)),
  answer(call, id) {
    const part = call ? { functionCall: { id, name: call.tool, args: call.input } } : { text: "Done." };
    return untyped([{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }]);
  },
};

export const dialects = [messages, responses, chat, generateContent];
