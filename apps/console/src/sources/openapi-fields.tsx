import { FileInput, NativeSelect } from '@mantine/core';
import { documentText, NOT_UTF8, type SourceOpenApi } from '@toolgate/contracts';
import { FileUp } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useField } from '../form/draft';
import { TextField } from '../form/fields';

const KINDS = [
  { value: 'mcp', label: 'MCP server' },
  { value: 'url', label: 'REST API, with an OpenAPI document at a URL' },
  { value: 'file', label: 'REST API, with an OpenAPI document from a file' },
];

/** Fields that the form of a REST API does not have. */
export function McpOnly({ children }: { children: ReactNode }): ReactNode {
  return useField<SourceOpenApi>('openapi').value ? null : children;
}

/** The kind of a source, its URL, and the document of a REST API. */
export function AddressFields(): ReactNode {
  const { value: openapi, set } = useField<SourceOpenApi>('openapi');
  const kind = !openapi ? 'mcp' : 'url' in openapi ? 'url' : 'file';
  /** What each kind held when another was chosen. */
  const [putAside, setPutAside] = useState<Record<string, SourceOpenApi | null | undefined>>({
    url: { url: null },
    file: {},
  });
  const choose = (next: string): void => {
    // A chosen file is not shown again, so it is not kept either.
    setPutAside({ ...putAside, [kind]: openapi && { ...openapi, document: undefined } });
    set(putAside[next]);
  };
  return (
    <>
      <NativeSelect label="Kind" data={KINDS} value={kind} onChange={({ target }) => choose(target.value)} />
      <TextField
        name="url"
        label="URL"
        description={openapi ? "The API's base. The servers that the document names are not used." : undefined}
        placeholder={openapi ? 'https://api.example.com/v1' : 'https://example.com/mcp'}
        data-autofocus
      />
      {kind === 'url' && (
        <TextField name="openapi.url" label="Document's address" placeholder="https://api.example.com/openapi.json" />
      )}
      {kind === 'file' && <DocumentFile stored={openapi?.sha256} />}
    </>
  );
}

function DocumentFile({ stored }: { stored: string | null | undefined }): ReactNode {
  const { set, error } = useField<string>('openapi.document');
  // It is shown once it has been read, and so is part of the draft.
  const [chosen, setChosen] = useState<File | null>(null);
  const [problem, setProblem] = useState<string>();
  const read = async (file: File | null): Promise<void> => {
    const text = file ? documentText(new Uint8Array(await file.arrayBuffer())) : undefined;
    setChosen(file);
    setProblem(text === null ? `This file ${NOT_UTF8}.` : undefined);
    set(text);
  };
  return (
    <FileInput
      label="Document"
      description={
        stored
          ? `Choose a file to replace the stored one, whose SHA-256 starts with ${stored.slice(0, 12)}.`
          : 'Choose a file: Swagger 2.0 or OpenAPI 3, as JSON or YAML.'
      }
      leftSection={<FileUp size={16} />}
      leftSectionPointerEvents="none"
      value={chosen}
      error={problem ?? error}
      onChange={(file) => void read(file)}
    />
  );
}
