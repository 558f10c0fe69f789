import { start } from './cli/start.ts';

void start();
