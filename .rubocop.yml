AllCops:
  TargetRubyVersion: 3.1
  NewCops: disable
  SuggestExtensions: false
  Exclude: ["build*/**/*", ".*/**/*"]
Layout/LineLength:
  Max: 120
Metrics/AbcSize:
  Max: 30
Metrics/MethodLength:
  Max: 15
Metrics/CyclomaticComplexity:
  Max: 9
Metrics/ParameterLists:
  CountKeywordArgs: false
Style/Documentation:
  Exclude: ["tests/**/*"]
Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
