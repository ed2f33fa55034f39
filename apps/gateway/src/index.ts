export { startGateway, type GatewayOptions, type RunningGateway } from './app/start-gateway';
