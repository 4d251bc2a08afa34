//! Random C signatures, and for each a caller and a callee that check every scalar that passes between them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

#[derive(Debug)]
pub struct Signature {
    result: Type,
    named: Vec<Type>,
    /// What is passed for `...`, if the function is variadic.
    unnamed: Vec<Type>,
}

#[derive(Clone, Debug)]
enum Type {
    Scalar(&'static str),
    /// The type of a lane, and their number.
    Vector(&'static str, usize),
    /// Each field is an array, of the given length.
    Struct(Vec<(Type, usize)>),
}

const NARROW: &[&str] = &["_Bool", "signed char", "unsigned char", "short", "unsigned short"];
const INTEGERS: &[&str] = &["int", "unsigned", "long", "long", "__int128"];
const FLOATS: &[&str] = &["float", "float", "double", "double", "long double"];
const VECTORS: &[(&str, usize)] = &[("signed char", 16), ("short", 4), ("int", 4), ("float", 2), ("double", 2)];

fn scalar(names: &'static [&'static str]) -> impl Strategy<Value = Type> + Clone {
    select(names).prop_map(Type::Scalar)
}

fn vector() -> impl Strategy<Value = Type> + Clone {
    select(VECTORS).prop_map(|(lane, count)| Type::Vector(lane, count))
}

fn any_scalar() -> impl Strategy<Value = Type> + Clone {
    prop_oneof![2 => scalar(NARROW), 2 => scalar(INTEGERS), 2 => scalar(FLOATS), 1 => vector()]
}

fn structure() -> impl Strategy<Value = Type> {
    let small = || vec((any_scalar(), Just(1)), 1..4).prop_map(Type::Struct);
    // Five floats are one too many for a homogeneous aggregate.
    let floats = (prop_oneof![3 => scalar(FLOATS), 1 => vector()], 1..6usize)
        .prop_map(|(ty, count)| Type::Struct(vec![(ty, 1); count]));
    let bytes = (1..18usize).prop_map(|length| Type::Struct(vec![(Type::Scalar("unsigned char"), length)]));
    let nested = vec((prop_oneof![any_scalar(), small()], 1..3usize), 1..4).prop_map(Type::Struct);
    prop_oneof![4 => small(), 4 => floats, 1 => bytes, 1 => nested]
}

pub fn signature() -> impl Strategy<Value = Signature> {
    let any = || prop_oneof![3 => any_scalar(), 2 => structure()];
    // Only long runs of one class use up its registers.
    let run = |names| vec(prop_oneof![4 => scalar(names), 1 => any()], 5..14);
    let named = prop_oneof![vec(any(), 0..6), vec(any(), 6..20), run(INTEGERS), run(FLOATS)];
    let promoted = || prop_oneof![scalar(INTEGERS), scalar(&["double", "long double"]), vector(), structure()];
    let variadic = prop::option::weighted(0.35, (promoted(), vec(promoted(), 1..12)));
    (prop_oneof![any_scalar(), structure()], named, variadic).prop_map(|(result, mut named, variadic)| {
        // `va_start` needs a last named parameter that promotion leaves alone.
        let (last, unnamed) = variadic.unzip();
        named.extend(last);
        Signature { result, named, unnamed: unnamed.unwrap_or_default() }
    })
}

impl Type {
    fn spelling(&self) -> String {
        let field = |(index, (ty, length)): (usize, &(Type, usize))| format!("{} f{index}[{length}]; ", ty.spelling());
        match self {
            Type::Scalar(name) => (*name).to_owned(),
            Type::Vector(lane, count) => format!("__attribute__((vector_size({count} * sizeof({lane})))) {lane}"),
            Type::Struct(fields) => format!("struct {{ {}}}", fields.iter().enumerate().map(field).collect::<String>()),
        }
    }

    /// The C expression for each scalar in a variable.
    fn places(&self, variable: &str) -> Vec<String> {
        let fields = match self {
            Type::Scalar(_) => return vec![variable.to_owned()],
            Type::Vector(_, count) => return (0..*count).map(|lane| format!("{variable}[{lane}]")).collect(),
            Type::Struct(fields) => fields,
        };
        let field = |(index, (ty, length)): (usize, &(Type, usize))| -> Vec<_> {
            (0..*length).flat_map(|element| ty.places(&format!("{variable}.f{index}[{element}]"))).collect()
        };
        fields.iter().enumerate().flat_map(field).collect()
    }
}

/// Two C files. Together they print a line for each wrong scalar, and then the number of calls.
pub struct Sources {
    pub caller: String,
    pub callee: String,
}

impl Sources {
    pub fn new(signatures: &[Signature]) -> Sources {
        let header = "#include \"values.h\"\n";
        let mut sources = Sources { caller: header.into(), callee: format!("{header}int calls;\n") };
        signatures.iter().enumerate().for_each(|(index, signature)| sources.add(index, signature));
        let calls: String = (0..signatures.len()).map(|index| format!("  caller_{index}();\n")).collect();
        sources.caller +=
            &format!("extern int calls;\nint main(void) {{\n{calls}  printf(\"%d calls\\n\", calls);\n}}\n");
        sources
    }

    fn add(&mut self, index: usize, Signature { result, named, unnamed }: &Signature) {
        // The result is the variable `v0`, and the arguments follow it.
        let types: Vec<_> = [result].into_iter().chain(named).chain(unnamed).collect();
        let declare = |number: usize| format!("t{index}_{number} v{number}");
        let apply = |action: &str, number: usize| -> String {
            let places = types[number].places(&format!("v{number}")).into_iter().zip(index + 100 * number..);
            places.map(|(place, value)| format!("  {action}({place}, {value});\n")).collect()
        };
        let (arguments, last_named) = (1..types.len(), named.len());

        let mut parameters: Vec<_> = (1..=last_named).map(declare).collect();
        parameters.extend((!unnamed.is_empty()).then(|| "...".to_owned()));
        let parameters = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let typedef = |(number, ty): (usize, &&Type)| format!("typedef {} t{index}_{number};\n", ty.spelling());
        let typedefs: String = types.iter().enumerate().map(typedef).collect();
        let prototype = format!("{typedefs}t{index}_0 callee_{index}({parameters})");

        self.caller += &format!("{prototype};\n__attribute__((noinline)) void caller_{index}(void) {{\n");
        self.caller.extend(arguments.clone().map(|number| format!("  {};\n{}", declare(number), apply("SET", number))));
        let passed = arguments.clone().map(|number| format!("v{number}")).collect::<Vec<_>>().join(", ");
        self.caller += &format!("  {} = callee_{index}({passed});\n{}}}\n", declare(0), apply("CHECK", 0));

        self.callee += &format!("{prototype} {{\n");
        if !unnamed.is_empty() {
            let fetch = |number| format!("  {} = va_arg(list, t{index}_{number});\n", declare(number));
            let fetches: String = (last_named + 1..types.len()).map(fetch).collect();
            self.callee += &format!("  va_list list;\n  va_start(list, v{last_named});\n{fetches}  va_end(list);\n");
        }
        self.callee.extend(arguments.map(|number| apply("CHECK", number)));
        self.callee += &format!("  calls++;\n  {};\n{}  return v0;\n}}\n", declare(0), apply("SET", 0));
    }
}
