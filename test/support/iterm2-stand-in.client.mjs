// The body of the fake `osascript` and `open`: it hands its argv to the stand-in and ends as it is told.
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';

const [socketPath, ...argv] = process.argv.slice(2);
const socket = connect(socketPath);
socket.write(`${JSON.stringify(argv)}\n`);
const { code, stdout = '', stderr = '' } = await json(socket);
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = code;
