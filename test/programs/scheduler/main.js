// Usage: main.js <file> <case> [arguments as JSON]. Prints the case's result as JSON.
const [file, name, ...args] = process.argv.slice(2);
const cases = await import(`./${file}.js`);
console.log(JSON.stringify(await cases[name](...args.map((argument) => JSON.parse(argument)))));
