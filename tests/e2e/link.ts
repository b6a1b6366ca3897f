// A proxy on loopback that behaves like a bad link: it delays, limits the rate, stalls and cuts.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import type { Ending } from "./support.ts";

const PACKET_BYTES = 4096;
/** Timers wake late, and the link makes up for that much. */
const CREDIT_MS = 20;

export interface Quality {
  roundTripMs?: number;
  kilobits?: number;
  /** A connection ends, or goes silent for good, once it has carried this many bytes one way. */
  cutAfter?: number;
  stallAfter?: number;
}

/** All connections share each direction. */
class Direction {
  bytes = 0;
  freeAt = 0;
}

export class Link {
  url = "";
  quality: Quality = {};
  readonly up = new Direction();
  readonly down = new Direction();
  stalls = 0;
  /** Those to our server, of either release. */
  appends = 0;
  refusals = 0;

  /** Changing the target takes effect for new connections. */
  private constructor(public target: string) {}

  static async to(t: Ending, target: string): Promise<Link> {
    const [link, sockets] = [new Link(target), new Set<Socket>()];
    const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
      const far = connect({ port: Number(new URL(link.target).port), host: "127.0.0.1", noDelay: true });
      for (const socket of [near, far]) {
        sockets.add(socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket)));
      }
      link.countAppends(near, far);
      const cut = (): void => [near, far].forEach((socket) => socket.destroy());
      link.carry(near, far, link.up).catch(cut);
      link.carry(far, near, link.down).catch(cut);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => [server.close(), sockets.forEach((socket) => socket.destroy())]);
    link.url = target.replace(/\d+$/, String((server.address() as AddressInfo).port));
    return link;
  }

  private countAppends(near: Socket, far: Socket): void {
    near.on("data", (request: Buffer) => {
      if (!/^POST \/v\d\/append /.test(request.toString("latin1", 0, 20))) return;
      this.appends++;
      // A refusal is one byte long.
      far.once("data", (answer: Buffer) => (this.refusals += Number(answer.includes("content-length: 1\r\n"))));
    });
  }

  private async carry(from: Socket, to: Socket, direction: Direction): Promise<void> {
    let [carried, arrived] = [0, Promise.resolve()];
    const deliver = (action: () => unknown): void => {
      arrived = Promise.all([arrived, sleep((this.quality.roundTripMs ?? 0) / 2)]).then(() => void action());
    };
    for await (const chunk of from.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      for (let start = 0; start < chunk.length; start += PACKET_BYTES) {
        const packet = chunk.subarray(start, start + PACKET_BYTES);
        const { kilobits = Infinity, cutAfter = Infinity, stallAfter = Infinity } = this.quality;
        carried += packet.length;
        if (carried > cutAfter) throw new Error("cut");
        if (carried > stallAfter) return void this.stalls++;
        direction.freeAt = Math.max(direction.freeAt, performance.now() - CREDIT_MS) + (packet.length * 8) / kilobits;
        if (direction.freeAt > performance.now()) await sleep(direction.freeAt - performance.now());
        if (to.destroyed) throw new Error("closed");
        direction.bytes += packet.length;
        deliver(() => to.write(packet));
      }
    }
    deliver(() => to.end());
  }
}
