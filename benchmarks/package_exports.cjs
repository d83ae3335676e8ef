// Prints, as JSON, what the TypeScript compiler says that an installed package exports, each name with its parameters.
// A class or an interface adds its public members, inherited ones too if the package declares them.
const fs = require("fs");
const path = require("path");

const [folder, name] = process.argv.slice(2);
const ts = require(path.join(folder, "node_modules/typescript"));
const root = path.join(folder, "node_modules", name);
const subpaths = Object.keys(JSON.parse(fs.readFileSync(path.join(root, "package.json"))).exports ?? {});
const specifiers = [name, ...subpaths.filter((key) => /^\.\/[^*]*$/.test(key)).map((key) => name + key.slice(1))];
const probe = path.join(folder, "probe.mts");
fs.writeFileSync(probe, specifiers.map((specifier, n) => `import * as m${n} from "${specifier}";`).join("\n"));
const program = ts.createProgram([probe], { module: ts.ModuleKind.NodeNext, resolveJsonModule: false });
const checker = program.getTypeChecker();
const found = {};

// Of the overload that has the most.
function parameters(symbol) {
  const overloads = (symbol.declarations ?? []).map(parametersOf).filter(Boolean);
  return overloads.sort((a, b) => b.parameters.length - a.parameters.length)[0] ?? null;
}

function parametersOf(declaration) {
  const callable = declaration.type && ts.isFunctionTypeNode(declaration.type) ? declaration.type : declaration;
  if (!callable.parameters || ts.isAccessor(callable)) return null;
  const names = callable.parameters.map((one) => (one.dotDotDotToken ? "..." : "") + one.name.getText());
  return { parameters: names.filter((one) => one !== "this").map((one) => one.replace(/\s+/g, " ")) };
}

function isPublic(member) {
  const declaration = member.declarations?.[0];
  if (!declaration?.getSourceFile().fileName.startsWith(root) || /^[_#]/.test(member.name)) return false;
  return !(ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private);
}

function walk(prefix, module, enclosing) {
  for (const exported of checker.getExportsOfModule(module)) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const full = `${prefix}.${exported.name}`;
    if (symbol.flags & ts.SymbolFlags.Prototype) continue;
    found[full] = parameters(symbol);
    if (symbol.flags & (ts.SymbolFlags.Class | ts.SymbolFlags.Interface)) {
      for (const member of checker.getDeclaredTypeOfSymbol(symbol).getProperties().filter(isPublic)) {
        found[`${full}.${member.name}`] = parameters(member);
      }
    }
    if (symbol.flags & ts.SymbolFlags.Module && !enclosing.includes(symbol) && exported.name !== "default") {
      walk(full, symbol, [...enclosing, symbol]);
    }
  }
}

for (const statement of program.getSourceFile(probe).statements) {
  const module = checker.getSymbolAtLocation(statement.moduleSpecifier);
  if (module) walk(statement.moduleSpecifier.text, module, []);
}
console.log(JSON.stringify(found));
