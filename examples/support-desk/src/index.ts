export type { Ledger } from './desk-tools';
export { startSupportDesk, type SupportDesk, type SupportDeskOptions } from './start-support-desk';
