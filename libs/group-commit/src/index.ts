export { BUSY_GATHER_MS, GroupCommit, type Group } from './group-commit';
