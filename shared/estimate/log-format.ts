import type { Route } from '../machine/settings.ts';
import type { ModelRequest } from '../model-request.ts';

export interface LoggedRequest {
  /** The same in every log that holds a copy of it. */
  id: string;
  request: ModelRequest;
  /** The changes to project files that its answer made. */
  edits: number;
  bySubagent: boolean;
}

/** Hears what one log holds, in order. */
export interface LogListener {
  /** A person typed something. */
  prompt(): void;
  request(logged: LoggedRequest, project: string | null): void;
}

export interface LogReader {
  /** Whether any line was one that this host writes. */
  recognised: boolean;
  /** Rows that could not be counted. The scan adds those that it kept from the reader. */
  skippedRows: number;
  /** `parse` gives the line as JSON. Most lines are judged without it. */
  read(line: Buffer, parse: () => unknown): void;
  end(): void;
}

/** Where a host keeps its logs, and how they are read. */
export interface LogFormat {
  folders: string[];
  /** The route that a handoff takes by default. */
  route: Route;
  reader(file: string, listener: LogListener, allFiles: string[]): LogReader;
}
