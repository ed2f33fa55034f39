/** The key, in a definition's `_meta`, of its `RequestPlan`. */
export const PLAN_KEY = 'toolgate/request';

export type Location = 'path' | 'query' | 'header' | 'cookie';

/** OpenAPI's styles. `tabDelimited` is Swagger's `tsv`, and `json` is a parameter that has `content` of that type. */
export type Style =
  'simple' | 'label' | 'matrix' | 'form' | 'spaceDelimited' | 'pipeDelimited' | 'tabDelimited' | 'deepObject' | 'json';

export type Serialization = { style: Style; explode: boolean; allowReserved?: true };

export type ParameterPlan = Serialization & {
  name: string;
  in: Location;
  /** The tool's name for it, if `name` is taken. */
  argument?: string;
};

export type FieldPlan = Partial<Serialization> & { name: string; contentType?: string; file?: true };

export type BodyPlan = {
  /** `text` and `file` are sent as they are, but that a `file` may be given as a data URL. */
  kind: 'json' | 'form' | 'multipart' | 'text' | 'file';
  contentType: string;
  /** Those of a form's fields that are not written in the default way. */
  fields?: FieldPlan[];
};

/** How a tool's arguments become an HTTP request. */
export type RequestPlan = {
  method: string;
  /** The document's template, such as `/pets/{id}`. */
  path: string;
  parameters: ParameterPlan[];
  body?: BodyPlan;
  accept?: string;
  /** The query parameters and cookies, in lower case, that the document's security schemes name. */
  credentials?: string[];
};

/** Whether HTTP defines the method as one that changes nothing. */
export function isRead(method: string): boolean {
  return ['GET', 'HEAD', 'OPTIONS', 'QUERY'].includes(method);
}

export const PLACEHOLDER = /\{([^{}]+)\}/g;

/** Whether a server could read a part of this path as `.` or `..`, even one that decodes it twice. */
export function climbs(path: string): boolean {
  const decoded = path.replace(/%(?:25)*(2e|2f|5c|3b|00)/gi, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
  return decoded.split(/[/\\]/).some((segment) => /^\.\.?($|[;\0])/.test(segment));
}
