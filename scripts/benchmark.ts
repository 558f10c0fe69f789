import { main } from './cli/main.ts';

void main(['benchmark', ...process.argv.slice(2)]);
