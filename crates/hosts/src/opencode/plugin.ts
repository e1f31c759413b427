// Runs unclobber's guards in OpenCode. `unclobber install` writes this file, and replaces it.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import type { Plugin } from "@opencode-ai/plugin";

const PROGRAMS = "/usr/local/bin";

const CHECKS = ["guard-mcp-heading", "guard-shrinking-write", "guard-repo-boundary"];
const DRIFT = "guard-repo-drift";
const OBSERVERS = ["guard-shrinking-write", DRIFT];

/** `reason` is for the model, and `message` for the user. */
type Reply = { decision?: "deny"; reason?: string; message?: string };

export const Unclobber: Plugin = async ({ client, directory }) => {
  /** For each subagent's session, the one at the top. */
  const roots = new Map<string, string>();
  /** For each session, what its model has yet to be told. */
  const untold = new Map<string, string[]>();
  const running = new Set<string>();

  function tellUser(message: string): void {
    // `opencode run` shows no toast.
    if (process.argv.includes("run")) console.error(message);
    client.tui.showToast({ body: { message, variant: "warning", duration: 15_000 } }).catch(() => {});
  }

  /** Synchronous, since `opencode run` exits without waiting for a handler of events. */
  function run(guard: string, payload: object): Reply {
    try {
      const options = { input: JSON.stringify(payload), cwd: directory, timeout: 120_000 };
      const done = spawnSync(join(PROGRAMS, guard), ["--host", "opencode"], options);
      if (done.status === 0) return JSON.parse(done.stdout.toString() || "{}") as Reply;
    } catch {
      // An exception would deny the call, or replace its result.
    }
    return { message: `unclobber: ${guard} could not run. Run \`unclobber doctor\`.` };
  }

  /** Throws if a guard denies the call. */
  function send(guards: string[], session: string, payload: object): void {
    const replies = guards.map((guard) => run(guard, { ...payload, root: roots.get(session) }));
    const messages = replies.flatMap((reply) => reply.message ?? []);
    if (messages.length > 0) tellUser(messages.join("\n"));
    const reasons = replies.flatMap((reply) => reply.reason ?? []);
    if (replies.some((reply) => reply.decision === "deny")) throw new Error(reasons.join("\n"));
    if (reasons.length > 0) untold.set(session, [...(untold.get(session) ?? []), ...reasons]);
  }

  function takeUntold(session: string): string | undefined {
    const text = untold.get(session)?.join("\n");
    untold.delete(session);
    return text;
  }

  return {
    "tool.execute.before": async (input, output) => {
      send(CHECKS, input.sessionID, { input, output });
      send([DRIFT], input.sessionID, { input, output });
      running.add(input.callID);
    },

    "tool.execute.after": async (input, output) => {
      running.delete(input.callID);
      // A subagent that fails leaves no output.
      if (!output) return;
      send(OBSERVERS, input.sessionID, { input, output });
      const text = takeUntold(input.sessionID);
      if (text === undefined) return;
      if ("content" in output && Array.isArray(output.content)) {
        output.content.push({ type: "text", text });
      } else {
        output.output += `\n\n${text}`;
      }
    },

    "chat.message": async (input, output) => {
      send(OBSERVERS, input.sessionID, { input, output });
      const text = takeUntold(input.sessionID);
      if (text === undefined) return;
      const { id: messageID, sessionID } = output.message;
      const id = `${output.parts.at(-1)?.id ?? "prt_"}z`;
      output.parts.push({ id, messageID, sessionID, type: "text", text, synthetic: true });
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.UNCLOBBER_OPENCODE_SESSION = roots.get(sessionID) ?? sessionID;
    },

    event: async ({ event }) => {
      if (event.type === "session.created") {
        const { id, parentID } = event.properties.info;
        if (parentID) roots.set(id, roots.get(parentID) ?? parentID);
        send(OBSERVERS, id, event);
      } else if (event.type === "session.compacted" || event.type === "session.idle") {
        send(OBSERVERS, event.properties.sessionID, event);
      } else if (event.type === "message.part.updated") {
        // A call that fails gets no `tool.execute.after`.
        const { part } = event.properties;
        if (part.type === "tool" && part.state.status === "error" && running.delete(part.callID)) {
          send([DRIFT], part.sessionID, event);
        }
      }
    },
  };
};
