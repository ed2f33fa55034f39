export { GroupCommit, type Group } from './group-commit';
