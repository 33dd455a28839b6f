import type * as z from 'zod';
import {
  clearTool,
  createAgentTool,
  deleteAgentTool,
  locateTerminalTool,
  startConversationTool,
} from './agent-tools.ts';
import { auditTool, verifyAuditTool } from './audit-tools.ts';
import { controlTool } from './control-tool.ts';
import { doctorTool } from './doctor-tool.ts';
import { broadcastTool, sendTool } from './message-tools.ts';
import { newsTool } from './news-tool.ts';
import type { Operation } from './operation.ts';
import { boardTool, taskTool } from './page/board-tools.ts';
import { conversationTool, timelineTool } from './page/history-tools.ts';
import { openDashboardTool, readTeamTool, showTeamTool } from './page/team-tools.ts';
import { screenTool, typeTool } from './page/terminal-tools.ts';
import { approveTool, checkLogTool, workTool } from './page/work-tools.ts';
import { readTool } from './read-tool.ts';
import { reportTool } from './report-tool.ts';
import { respondTool } from './respond-tool.ts';
import { createSessionTool, deleteSessionTool, saveTeamTool, updateSessionTool } from './session-tools.ts';
import { statusTool } from './status-tool.ts';
import { addTasksTool, exportTasksTool, listTasksTool, updateTaskTool } from './task-tools.ts';
import { waitTool } from './wait-tool.ts';
import { mergeTool, requestChangesTool, reviewTool } from './work-tools.ts';

const DECLARED = [
  createSessionTool,
  updateSessionTool,
  statusTool,
  reportTool,
  showTeamTool,
  deleteSessionTool,
  saveTeamTool,
  createAgentTool,
  deleteAgentTool,
  sendTool,
  waitTool,
  readTool,
  respondTool,
  clearTool,
  startConversationTool,
  controlTool,
  broadcastTool,
  reviewTool,
  mergeTool,
  requestChangesTool,
  addTasksTool,
  listTasksTool,
  updateTaskTool,
  exportTasksTool,
  locateTerminalTool,
  auditTool,
  verifyAuditTool,
] as const;

/** What only the dashboard and the view in the chat call. */
const FOR_THE_PAGE = [
  openDashboardTool,
  readTeamTool,
  conversationTool,
  timelineTool,
  boardTool,
  taskTool,
  workTool,
  approveTool,
  checkLogTool,
  screenTool,
  typeTool,
] as const;

type Any = (typeof DECLARED | typeof FOR_THE_PAGE)[number];

type Declared<Name> = Extract<Any, { name: Name }>;

export type OperationName = Any['name'];
export type PageOperationName = (typeof FOR_THE_PAGE)[number]['name'];
export type InputOf<Name extends OperationName> = z.input<Declared<Name>['input']>;
export type ResultOf<Name extends OperationName> = Awaited<ReturnType<Declared<Name>['run']>>;

/** Only `muster doctor` and `muster monitor` call the last two, so the front ends need no renderer for them. */
export const OPERATIONS: readonly Operation[] = [...DECLARED, ...FOR_THE_PAGE, doctorTool, newsTool];
