" Sends the queue to matcher-server. Schedule it every minute, in each client.
" This code has not run on an SAP system. Check its names against your release.
REPORT zmatcher_send.

" Tick it once, for the first load.
PARAMETERS p_all AS CHECKBOX.

START-OF-SELECTION.
  IF p_all = abap_true.
    zcl_matcher_queue=>add_all( ).
    COMMIT WORK.
  ENDIF.
  DATA(failure) = zcl_matcher_queue=>send( ).
  IF failure IS NOT INITIAL.
    MESSAGE failure TYPE 'E'.
  ENDIF.
