import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import { Header } from "tar/header";

const listOf = (files) => (Array.isArray(files) ? files : Object.entries(files));
const bytesOf = (value) => Buffer.from(value.text ?? (value.target || value.type ? "" : value));

/** Writes exactly the entries given, however wrong. Values are as for writeFiles, and may override the header. */
export function tar(files) {
  const blocks = listOf(files).flatMap(([path, value]) => {
    const bytes = bytesOf(value);
    const type = value.type ?? (value.target ? "SymbolicLink" : "File");
    const header = new Header({
      path,
      type,
      size: value.size ?? bytes.length,
      mode: value.mode ?? 0o644,
      linkpath: value.target,
    });
    header.encode();
    return [header.block, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export const tgz = (files) => gzipSync(tar(files));

export const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, value]) => [`${folder}/${path}`, value]));

/** As `tar`. Names are UTF-8 without the flag that says so, as macOS writes them. */
export function zip(files) {
  const numbers = (...fields) =>
    Buffer.concat(
      fields.map(([width, value]) => {
        const bytes = Buffer.alloc(width);
        bytes.writeUIntLE(value >>> 0, 0, width);
        return bytes;
      }),
    );
  const [body, directory] = [[], []];
  for (const [path, value] of listOf(files)) {
    const [name, bytes] = [Buffer.from(path), value.target ? Buffer.from(value.target) : bytesOf(value)];
    const packed = deflateRawSync(bytes);
    const mode = value.target ? 0o120777 : 0o100000 | (value.mode ?? 0o644);
    const size = value.size ?? bytes.length;
    const shared = numbers(
      [2, 20],
      [2, 0],
      [2, 8],
      [4, 0],
      [4, value.crc ?? crc32(bytes)],
      [4, packed.length],
      [4, size],
      [2, name.length],
      [2, 0],
    );
    const offset = Buffer.concat(body).length;
    body.push(numbers([4, 0x04034b50]), shared, name, packed);
    directory.push(
      numbers([4, 0x02014b50], [2, 0x0314]),
      shared,
      numbers([2, 0], [4, 0], [4, mode << 16], [4, offset]),
      name,
    );
  }
  const [start, count] = [Buffer.concat(body).length, listOf(files).length];
  const end = numbers(
    [4, 0x06054b50],
    [4, 0],
    [2, count],
    [2, count],
    [4, Buffer.concat(directory).length],
    [4, start],
    [2, 0],
  );
  return Buffer.concat([...body, ...directory, end]);
}
