import { parentPort, workerData } from 'node:worker_threads';
import { compileDocument } from './compile-document';
import { liftDocuments } from './lift-documents';

const jobs = { compileDocument, liftDocuments };
export type Jobs = typeof jobs;

const { job, input } = workerData as { job: keyof Jobs; input: unknown[] };
parentPort?.postMessage((jobs[job] as (...input: unknown[]) => unknown)(...input));
