export type { CompiledDocument } from './document/compile-document';
export { DocumentWorkers } from './document/document-workers';
export { EACH, liftDocuments, type Lifted } from './document/lift-documents';
export { DocumentError } from './document/problems';
export { ApiCatalogs } from './source/api-catalogs';
export { ApiConnection, argumentProblem } from './source/api-connection';
export { suppliedPlaces } from './source/supplied-places';
export { mapTools } from './source/map-tools';
