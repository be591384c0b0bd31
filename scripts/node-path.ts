// Prints the PATH for the tests, which has the Node of DAVIT_NODE_VERSION first if that is set.
import { delimiter, dirname } from 'node:path';
import { findNode } from '../test/sandbox/programs.ts';

const { DAVIT_NODE_VERSION: major, PATH } = process.env;
console.log(major ? `${dirname(await findNode(major))}${delimiter}${PATH}` : PATH);
