#include "erelong/cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <iostream>
#include <map>

#include "cli/settings.h"
#include "cli/verb.h"
#include "erelong/base/error.h"
#include "erelong/base/version.h"

namespace erelong {
namespace {

using cli::Verb;

std::string flag_of(const Option& option) {
  std::string flag = "--" + std::string(option.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

/// The command line, as CLI11 parses it. Values stay text until an Option checks them.
class Parser {
 public:
  Parser(Catalog catalog, const cli::Host& host)
      : app_("Learns answers to questions about the future, online, and acts on them.", "erelong"),
        catalog_(std::move(catalog)),
        host_(&host) {
    app_.set_version_flag("--version", "erelong " + std::string(version()));
    app_.require_subcommand(0, 1);
    // We name unknown words ourselves, to offer near ones.
    app_.allow_extras();
    for (const auto make : {cli::learn_verb, cli::predict_verb, cli::solve_verb, cli::train_verb,
                            cli::eval_verb, cli::reproduce_verb, cli::sweep_verb, cli::inspect_verb,
                            cli::list_verb, cli::bench_verb}) {
      add(*verbs_.emplace_back(make()));
    }
  }

  int run(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
    try {
      app_.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::Success& request) {
      return app_.exit(request, out, err);
    } catch (const CLI::ParseError& error) {
      throw InputError(std::string(error.what()) + "; see --help");
    }
    if (!app_.remaining().empty()) {
      const std::string word = app_.remaining().front();
      throw InputError('"' + word + "\" is not a verb; " + suggest(word, names_));
    }
    if (app_.get_subcommands().empty()) {
      err << app_.help();
      return cli::kBadInput;
    }
    const CLI::App& given = *app_.get_subcommands().front();
    Verb& verb = *verbs_[std::ranges::find(names_, given.get_name()) - names_.begin()];
    refuse_extras(given);
    verb.prepare(catalog_);
    cli::Settings settings(verb);
    configure(settings, verb, given);
    return verb.run({.out = out,
                     .err = err,
                     .json = given.count("--json") > 0,
                     .config = config_,
                     .catalog = catalog_,
                     .given = settings.given(),
                     .host = host_});
  }

 private:
  void add(Verb& verb) {
    CLI::App& app =
        *app_.add_subcommand(names_.emplace_back(verb.name()), std::string(verb.help()));
    for (const cli::Argument& argument : verb.arguments()) {
      app.add_option(std::string(argument.name), *argument.field, std::string(argument.help))
          ->type_name("")
          ->required(argument.required);
    }
    for (const cli::ListOption& list : verb.lists()) {
      app.add_option("--" + std::string(list.name))
          ->description(std::string(list.help) + "; may be repeated")
          ->type_name("TEXT")
          ->take_all();
    }
    for (const Option& option : verb.options()) {
      const bool is_text = std::holds_alternative<std::string*>(option.field);
      app.add_option(flag_of(option))
          ->description(std::string(option.help))
          ->type_name(is_text ? "TEXT" : "NUMBER")
          ->default_str(to_string(option));
    }
    for (const cli::Switch& flag : verb.switches()) {
      app.add_flag("--" + std::string(flag.name))->description(std::string(flag.help));
    }
    app.add_option("--config", config_, "a TOML file of settings, which flags override")
        ->type_name("FILE");
    app.add_option("--set",
                   "any setting by name, over the flags; may be repeated; see `erelong list NAME`")
        ->type_name("KEY=VALUE")
        ->take_all();
    app.add_flag("--json")->description("print the results as one JSON object");
  }

  static void refuse_extras(const CLI::App& given) {
    const std::vector<std::string> extras = given.remaining();
    std::vector<std::string> flags;
    for (const CLI::Option* option : given.get_options()) {
      if (option->nonpositional()) flags.push_back(option->get_name());
    }
    for (const std::string& word : extras) {
      if (word.size() <= 2 || !word.starts_with('-')) continue;
      const std::string flag = word.substr(0, word.find('='));
      throw InputError(flag + " is not a flag of " + given.get_name() + "; " +
                       suggest(flag, flags));
    }
    for (const std::string& word : extras) {
      if (word != "--") throw InputError('"' + word + "\" was not expected; see --help");
    }
  }

  void configure(cli::Settings& settings, Verb& verb, const CLI::App& given) const {
    // A map or a table that is named on the line counts as a flag that gives its text.
    const std::optional<cli::Setting> file = settings.find("env.text");
    const std::string text = file ? to_string(file->option) : "";
    if (given.count("--config") > 0) settings.read(config_, names_);
    if (!text.empty()) settings.set("env.text", {text});
    for (const Option& option : verb.options()) {
      settings.set(std::string(option.name), given.get_option(flag_of(option))->results());
    }
    for (const cli::ListOption& list : verb.lists()) {
      const CLI::Option& flag = *given.get_option("--" + std::string(list.name));
      if (flag.count() > 0) *list.field = flag.results();
    }
    for (const cli::Switch& flag : verb.switches()) {
      if (given.count("--" + std::string(flag.name)) > 0)
        *flag.field = given.get_option("--" + std::string(flag.name))->as<bool>();
    }
    std::map<std::string, std::vector<std::string>> assigned;
    for (const std::string& setting : given.get_option("--set")->results()) {
      const std::size_t equals = setting.find('=');
      if (equals == std::string::npos) throw InputError("--set " + setting + ": write KEY=VALUE");
      assigned[setting.substr(0, equals)].push_back(setting.substr(equals + 1));
    }
    for (const auto& [key, values] : assigned) settings.set(key, values);
  }

  CLI::App app_;
  Catalog catalog_;
  const cli::Host* host_;
  std::vector<std::unique_ptr<Verb>> verbs_;
  std::vector<std::string> names_;
  std::string config_;
};

/// A wrong path is the user's to mend; a full or failing disk is not bad input.
int status_of(const std::exception& error) {
  if (const auto* file = dynamic_cast<const FileError*>(&error)) {
    constexpr std::array kWrongPath{ENOENT, ENOTDIR, EISDIR, EACCES,
                                    EPERM,  EROFS,   ELOOP,  ENAMETOOLONG};
    if (std::ranges::count(kWrongPath, file->error_number()) > 0) return cli::kBadInput;
  }
  return dynamic_cast<const InputError*>(&error) != nullptr ? cli::kBadInput : cli::kFailure;
}

int run_with(Catalog catalog, const cli::Host& host, const std::vector<std::string>& arguments,
             std::ostream& out, std::ostream& err) {
  try {
    const int status = Parser(std::move(catalog), host).run(arguments, out, err);
    if (!out.flush()) throw Error("cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    err << "erelong: " << error.what() << std::endl;
    return status_of(error);
  }
}

}  // namespace

int run_command(const std::vector<std::string>& arguments, std::ostream& out, std::ostream& err) {
  return run_with(Catalog::built_in(), {}, arguments, out, err);
}

int run_command(const std::vector<std::string>& arguments, Catalog catalog) {
  return cli::run_hosted(arguments, std::move(catalog), {});
}

int cli::run_hosted(const std::vector<std::string>& arguments, Catalog catalog, const Host& host) {
  return run_with(std::move(catalog), host, arguments, std::cout, std::cerr);
}

int run_command(const std::vector<std::string>& arguments) {
  return run_command(arguments, std::cout, std::cerr);
}

}  // namespace erelong
