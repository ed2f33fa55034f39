// The mock model and MCP server, in a process of their own. Arguments: the port of each.
import { serveUpstream, usualShape } from './serve-upstream';

await serveUpstream(process.argv.slice(2), usualShape());
console.log('listening');
