import { Option } from 'commander';
import { budgetFlags, type CommandSpec, integerFlag, pluginFlag } from '../flags.ts';

export function otherCommands(): CommandSpec[] {
  return [
    {
      usage: 'serve',
      summary: 'serve the HTTP API and the dashboard, for DAVIT_TOKEN and the callers in DAVIT_CONFIG',
      example: "davit serve --port 8080 --namespaces 'shop,tenant-*'",
      flags: [
        integerFlag('--port', 'the port, or 0 for any free one', 0, 65535).default(8080),
        new Option('--host <ADDRESS>', 'the address to listen on').default('127.0.0.1'),
        new Option('--namespaces <LIST>', 'names or patterns to serve, with commas between (default: as -n)'),
        ...budgetFlags(),
        pluginFlag(),
      ],
      load: async () => (await import('../commands/serve.ts')).serve,
    },
    {
      usage: 'completion <SHELL>',
      summary: 'print the completion script for bash, zsh or fish',
      example: 'source <(davit completion bash)',
      choices: ['bash', 'zsh', 'fish'],
      flags: [],
      load: async () => (await import('../commands/completion.ts')).completion,
    },
  ];
}
