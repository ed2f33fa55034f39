// Only a cluster loads this. BullMQ is CommonJS, whose names a bundle keeps only for a static import.
export { DelayedError, QueueKeys, Worker } from 'bullmq';
