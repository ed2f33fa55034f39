/** Never a secret, a URL, a prompt, arguments or a result. A null value is left out. */
export type Attributes = Record<string, string | number | string[] | null | undefined>;

export interface SpanEnding {
  /** Replaces the name that the span began with. */
  readonly name?: string;
  readonly attributes?: Attributes;
  /** Marks the span as failed. A stable code, never a message. */
  readonly error?: string;
}

export interface Span {
  /** In W3C format, for the next hop. */
  readonly traceparent: string;
  end(ending: SpanEnding): void;
}

export interface Tracing {
  /** `parent` is one of our spans or a caller's `traceparent`. One that is malformed starts a new trace. */
  start(kind: 'server' | 'client', name: string, parent: Span | string | undefined, attributes: Attributes): Span;
  /** Sends what is left. */
  close(): Promise<void>;
}
