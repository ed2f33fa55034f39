import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { documentText, NOT_UTF8 } from '@toolgate/contracts';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { writeOutput } from '../terminal/write-output';
import { FileError } from '../user-file/file-error';
import type { UserFile } from '../user-file/parse-user-file';
import { literal } from './variables';

/** Of the documents that an export holds in itself, together. A config file has a limit on its size. */
const MAX_INLINE_LENGTH = 500_000;

/** Replaces each source's `openapi.file` with the `document` in that file, whose path starts at the config file. */
export async function readDocumentFiles(config: UserFile): Promise<void> {
  for (const [label, openapi] of openApiFields(config.value)) {
    const { file } = openapi;
    if (file === undefined) continue;
    const field = `sources.${label}.openapi.file`;
    const refuse = (message: string): never => {
      throw new FileError(config.path, [{ line: config.lineOf(field), field, message }]);
    };
    if (typeof file !== 'string') return refuse('must be a path');
    if (Object.keys(openapi).length > 1) refuse("stands in place of 'url' and 'document'; give one of the three");
    const bytes = await readFile(resolve(dirname(config.path), file)).catch(({ code }: NodeJS.ErrnoException) =>
      refuse(`${file} cannot be read (${code})`),
    );
    // The document is not the operator's text, so a `${` in it is no variable.
    openapi.document = literal(documentText(bytes) ?? refuse(`${file} ${NOT_UTF8}`));
    delete openapi.file;
  }
}

/** Takes large documents out of an export: to files beside `output`, or with no `output`, down to their digests. */
export async function moveLargeDocuments(config: JsonObject, output: string | undefined): Promise<void> {
  let room = MAX_INLINE_LENGTH;
  for (const [label, openapi] of openApiFields(config)) {
    const { document } = openapi;
    if (typeof document !== 'string') continue;
    if (document.length <= room) {
      room -= document.length;
      continue;
    }
    delete openapi.document;
    if (output === undefined) {
      openapi.sha256 = hash('sha256', document);
      console.error(`The OpenAPI document of '${label}' is large, and is left out. With --output it is saved too.`);
    } else {
      const path = `${output.replace(/\.\w+$/, '')}.${label}.openapi.${/^\s*\{/.test(document) ? 'json' : 'yaml'}`;
      await writeOutput([document], path);
      openapi.file = basename(path);
    }
  }
}

function openApiFields(config: Json): [label: string, openapi: JsonObject][] {
  const sources = isJsonObject(config) && isJsonObject(config.sources) ? config.sources : {};
  return Object.entries(sources).flatMap(([label, source]) =>
    isJsonObject(source) && isJsonObject(source.openapi) ? [[label, source.openapi]] : [],
  );
}
