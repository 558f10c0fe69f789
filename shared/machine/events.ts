import type { ShellCall } from '../evidence/observations.ts';
import type { Changes } from '../evidence/verdicts.ts';
import type { Offer } from './offer.ts';
import type { Run } from './run.ts';
import type { Settings } from './settings.ts';

/** The subagent that an event comes from; null for the root conversation. */
type Agent = { agent: string | null };

/** `project` is null when the session is not in the folder that the run belongs to. */
type Handoff = { offer: Offer; token: string; project: string | null };

export type Command =
  | {
      type: 'arm';
      id: string;
      task: string;
      project: string;
      gitHead: string | null;
      settings: Settings;
      planner: Run['planner'];
      offer: Offer;
      log: string | null;
    }
  | ({ type: 'go' | 'retry'; packetOnly: boolean } & Handoff)
  | ({ type: 'resume'; currentModel: string | null } & Handoff)
  | { type: 'revise'; changes: string }
  | { type: 'reconcile'; confirmation: string | null }
  | { type: 'off' };

export type Happening =
  | { type: 'tick' }
  | { type: 'user_prompt'; text: string }
  /** The root conversation can be prompted, and the run may have a handoff due. */
  | ({ type: 'advance' } & Handoff)
  | { type: 'swap_refused'; token: string; reason: string; offer: Offer }
  | ({ type: 'launch_requested'; token: string | null; call: string } & Agent)
  | ({ type: 'launch_succeeded'; call: string } & Agent)
  | { type: 'launch_failed'; call: string; reason: string; byUser: boolean }
  /** `token` is null where the host only shows that the agent is of the executor's type. */
  | ({ type: 'executor_started'; token: string | null; turn: string | null; log: string | null } & Agent)
  /** `answered` is false when the host has only chosen the model, and no request has come back yet. */
  | ({ type: 'model_seen'; model: string; answered: boolean } & Agent)
  | ({ type: 'request_finished'; request: string; contextTokens: number } & Agent)
  | { type: 'log_opened'; log: string }
  | ({ type: 'tool_requested'; searchesWeb: boolean } & Agent)
  | ({ type: 'tool_finished'; shell: ShellCall | null; read: string[]; edited: boolean } & Agent)
  | ({ type: 'stopped'; message: string; changes: Changes } & Agent)
  /** A turn ended with no message: an API error or an interrupt. */
  | ({ type: 'broke_off'; reason: string; byUser: boolean } & Agent)
  /** The host's own records show that this attempt's executor is no longer running. */
  | { type: 'executor_gone'; token: string; reason: string; byUser: boolean }
  | ({ type: 'compacted' } & Agent)
  | ({ type: 'context_reopened' } & Agent);

export type Occurrence = Command | Happening;

/** `prefix` is what the user types before a command's name. */
export type Event = Occurrence & { at: number; prefix: string };

export type EventOf<T extends Event['type']> = Event & { type: T };
