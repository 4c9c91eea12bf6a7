// A plug-in for Clang, which then passes over the bodies of the functions in the system's headers.
// To parse and instantiate those takes most of the time of a syntax check.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

namespace {

class Skipper : public clang::ASTConsumer {
  bool shouldSkipFunctionBody(clang::Decl* function) override {
    return function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
  }
};

class SkipSystemBodies : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    compiler.getFrontendOpts().SkipFunctionBodies = true;
    return std::make_unique<Skipper>();
  }

  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& /*arguments*/) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

const clang::FrontendPluginRegistry::Add<SkipSystemBodies> added("skip-system-bodies",
                                                                 "skips the system's functions");

}  // namespace
