import type { ConsoleSettings } from '@toolgate/contracts';
import { useRead } from './queries';

/** Where callers reach the gateway, with no final slash. Undefined until it is loaded. */
export const useGatewayUrl = (): string | undefined => useRead<ConsoleSettings>('/console').data?.gateway_url;
