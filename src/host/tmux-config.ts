/** The private server stays out of the way: no prefix key, no status line, and all but two keys passed on. */
export const TMUX_CONFIG = `
set -g prefix None
set -g prefix2 None
set -g status off
set -g mouse on
set -g history-limit 10000
set -g default-size 160x48
set -g remain-on-exit on
# Before 3.4, the server dies if it has to report focus to a program that was killed while it asked for that.
set-hook -g pane-died { if -F '#{&&:#{<:#{version},3.4},#{==:#{pane_dead_status},}}' 'send-keys -R' }
set -g set-titles on
set -g set-titles-string '#{@label}'
set -g update-environment ''
set -s escape-time 10
set -s focus-events on
set -s set-clipboard on
set -sq extended-keys on
set -saq terminal-features ',*:extkeys:RGB'
set -gq allow-passthrough on
bind -n S-Enter send-keys -H 0a
bind -n 'C-\\' detach-client
# Ctrl+Z would suspend Claude Code, and there is no shell to bring it back.
bind -n C-z refresh-client
`;
