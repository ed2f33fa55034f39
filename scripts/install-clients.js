// Installs the frameworks that the client suite runs, if they are missing. Only the tests need them.
import { resolve } from 'node:path';
import { installMissing } from './install-missing.js';

installMissing(resolve(import.meta.dirname, '../apps/clients'));
