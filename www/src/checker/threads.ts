// The threads that pages share. None starts until it is asked for something.

import { createContext } from "preact";
import type { responseTasks } from "./responses.ts";
import type { RoomTasks } from "./room-thread.ts";
import { Thread } from "./thread.ts";

export const roomThread = new Thread<RoomTasks>("./room-thread.js");

/** The thread that holds the receipts which are being drawn. */
export const Holder = createContext<Pick<Thread<typeof responseTasks>, "ask">>(roomThread);
